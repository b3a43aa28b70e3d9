/* A program of a release. MAIN names its function in libllpc.so.0. */

int MAIN(void);

int main(void) { return MAIN(); }
