"""Progress bars, time limits and the settings of the process."""
