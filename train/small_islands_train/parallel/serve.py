"""The program of a local worker: it calls what it is sent, and ends when its parent does.

It is run by its path, so that it imports neither the user's script nor, at first, anything slow.
"""

import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import Any


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a user's code prints must not mix with the replies
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=listen, args=[requests], daemon=True).start()
    sys.path[:] = requests.get()

    from small_islands_train.parallel.workers import execute

    while True:
        pickle.dump(execute(requests.get()), replies)
        replies.flush()


def listen(requests: SimpleQueue[Any]) -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:  # the system closes the pipe however the parent ends
        os._exit(0)


if __name__ == "__main__":
    main()
