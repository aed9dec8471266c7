"""The format of a journal, its reader and its writer. What the entries mean is the shell's job."""
