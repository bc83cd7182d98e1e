"""`python -m neurosim`."""

from neurosim.cli import console

if __name__ == "__main__":
    console()
