/* The routes of a FakeForge. */
#ifndef TESTS_SUPPORT_FAKE_FORGE_PRIVATE_H
#define TESTS_SUPPORT_FAKE_FORGE_PRIVATE_H

#include "tests/support/fake_forge.h"

/* A MockHandler, whose context is the FakeForge. */
void fake_forge_handle(const MockRequest *request, MockResponse *response, void *context);

#endif
