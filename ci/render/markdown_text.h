/* Users' text in markdown, where it can mention, link or run nothing. */
#ifndef CI_RENDER_MARKDOWN_TEXT_H
#define CI_RENDER_MARKDOWN_TEXT_H

#include <glib.h>
#include <stdbool.h>

void markdown_append_sentence(GString *out, const char *sentence, bool in_table);

/* For a table's cell. Leading spaces show depth in a tree. */
void markdown_append_name(GString *out, const char *name);

/* As a block of code of one line. */
void markdown_append_command(GString *out, const char *command);

#endif
