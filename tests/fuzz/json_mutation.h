/* Changes one value of a JSON text. Changing its bytes would mostly give text that is not JSON. */
#ifndef TESTS_FUZZ_JSON_MUTATION_H
#define TESTS_FUZZ_JSON_MUTATION_H

#include <stddef.h>
#include <stdint.h>

/* Returns the new size, or 0 where the text is not JSON or the result would not fit. */
size_t json_mutate(uint8_t *text, size_t size, size_t max_size, uint32_t seed);

#endif
