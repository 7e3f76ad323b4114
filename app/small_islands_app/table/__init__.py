"""The table in the browser: live against agents, or as a page that replays a record."""
