"""What the servers that tests run have in common."""

import abc


class Restartable(abc.ABC):
    """A process that runs for the length of a `with` block, and keeps its port and files across restarts."""

    @abc.abstractmethod
    def start(self):
        """Returns itself, once it answers."""

    @abc.abstractmethod
    def kill(self): ...

    def restart(self):
        self.kill()
        return self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()
