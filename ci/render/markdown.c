#include "ci/render/markdown.h"

#include <string.h>

#include "ci/render/text.h"

/* A code span is the one place where forges leave text alone: no mention, link, HTML or emoji. */
static void append_code(GString *out, const char *text, size_t length, bool in_table)
{
    g_autoptr(GString) code = g_string_new_len(text, (gssize)length);
    size_t longest_run = 0;
    for (const char *at = code->str; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest_run = MAX(longest_run, strspn(at, "`"));
    if (in_table) {
        /* A backslash of the name's own would cancel the one that keeps the pipe in its cell. */
        g_string_replace(code, "\\|", "\\ |", 0);
        g_string_replace(code, "|", "\\|", 0);
    }
    g_autofree char *fence = g_strnfill(longest_run + 1, '`');
    const char *padding = longest_run > 0 ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s", fence, padding, code->str, padding, fence);
}

/* Punctuation inside a word can make a link, a reference or emphasis; a decimal point cannot. */
static bool is_plain_word(const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool is_decimal = word[i] == '.' && i + 1 < length && g_ascii_isdigit(word[i + 1]);
        if (!g_ascii_isalnum(word[i]) && !is_decimal && !strchr("+-%',", word[i]))
            return false;
    }
    return true;
}

static const char *append_word(GString *out, const char *text, bool in_table)
{
    size_t opening = strspn(text, "(\"");
    g_string_append_len(out, text, (gssize)opening);
    text += opening;
    const char *closing_tick = *text == '`' ? strchr(text + 1, '`') : NULL;
    if (closing_tick && closing_tick > text + 1 && strchr(" .,;:)", closing_tick[1])) {
        append_code(out, text + 1, (size_t)(closing_tick - text - 1), in_table);
        return closing_tick + 1;
    }
    size_t whole = strcspn(text, " ");
    size_t length = whole;
    while (length > 0 && strchr(".,;:?)\"", text[length - 1]))
        length--;
    if (length == 2 && strncmp(text, "->", 2) == 0)
        g_string_append(out, "\u2192");
    else if (is_plain_word(text, length))
        g_string_append_len(out, text, (gssize)length);
    else
        append_code(out, text, length, in_table);
    g_string_append_len(out, text + length, (gssize)(whole - length));
    return text + whole;
}

/* Sentences mix our words with users' names, so every word that is not plain becomes code. */
static void append_sentence(GString *out, const char *sentence, bool in_table)
{
    g_autofree char *safe = text_safe(sentence);
    for (const char *at = safe; *at;) {
        if (*at == ' ')
            g_string_append_c(out, *at++);
        else
            at = append_word(out, at, in_table);
    }
}

static void append_name(GString *out, const char *name)
{
    g_autofree char *safe = text_safe(name);
    size_t depth = strspn(safe, " ");
    for (size_t i = 0; i < depth; i++)
        g_string_append(out, "&ensp;");
    if (safe[depth])
        append_code(out, safe + depth, strlen(safe + depth), true);
}

static void append_table(GString *out, const Block *table)
{
    size_t count = block_columns(table);
    for (guint i = 0; i < table->cells->len; i++) {
        const char *cell = g_ptr_array_index(table->cells, i);
        g_string_append(out, "| ");
        if (i >= count && table->columns[i % count] == COLUMN_NAME)
            append_name(out, cell);
        else
            append_sentence(out, cell, true);
        g_string_append(out, (i + 1) % count ? " " : " |\n");
        for (size_t c = 0; i + 1 == count && c < count; c++) {
            bool is_figure =
                table->columns[c] == COLUMN_FIGURE || table->columns[c] == COLUMN_CHANGE;
            g_string_append_printf(out, "|---%s%s", is_figure ? ":" : "",
                                   c + 1 == count ? "|\n" : "");
        }
    }
}

static void append_plot(GString *out, const Block *plot)
{
    g_string_append(out, "```text\n");
    for (guint i = 0; i < plot->cells->len; i++)
        g_string_append_printf(out, "%s\n", (const char *)g_ptr_array_index(plot->cells, i));
    g_string_append(out, "```\n");
}

char *markdown_render(const Document *document)
{
    GString *out = g_string_new(NULL);
    const Block *previous = NULL;
    for (guint i = 0; i < document->len; i++) {
        const Block *block = g_ptr_array_index(document, i);
        if (block_is_empty_table(block))
            continue;
        if (previous && (block->kind != previous->kind || block->kind == BLOCK_TABLE))
            g_string_append_c(out, '\n');
        if (block->kind == BLOCK_TABLE) {
            append_table(out, block);
        } else if (block->kind == BLOCK_PLOT) {
            append_plot(out, block);
        } else {
            if (previous)
                g_string_append_printf(out, "%s**%s:** ", block->kind == BLOCK_FACT ? "- " : "",
                                       block->title);
            else
                g_string_append_printf(out, "### %s: ", block->title);
            append_sentence(out, block->text, false);
            g_string_append_c(out, '\n');
        }
        previous = block;
    }
    return g_string_free(out, FALSE);
}
