# Filled in as the tests arrive.
