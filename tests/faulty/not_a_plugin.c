/* A shared library with a plugin's file name, and without the entry point. */
int not_the_entry_point(void) { return 0; }
