"""One HDF5 file for each run: its writer and its reader."""
