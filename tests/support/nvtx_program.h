/* Programs for the real nsys to profile. */
#ifndef TESTS_SUPPORT_NVTX_PROGRAM_H
#define TESTS_SUPPORT_NVTX_PROGRAM_H

/* Compiles C to ./program, with the NVTX headers that come with the nsys on PATH. */
void nvtx_program_build(const char *source);

#endif
