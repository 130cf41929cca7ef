#include "gate/author.h"

#include "ci/environment.h"

char *author_find(const Checkout *checkout)
{
    char *author = environment_author() ? g_strdup(environment_author()) : checkout_user(checkout);
    return author ? author : g_strdup(g_get_user_name());
}
