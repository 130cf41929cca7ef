/* The files of ci/render/web, which the build embeds. */
#ifndef CI_RENDER_HTML_FILES_H
#define CI_RENDER_HTML_FILES_H

typedef struct {
    const char *name;
    const char *text;
} HtmlFile;

/* Ends with a NULL name. */
extern const HtmlFile html_files[];

#endif
