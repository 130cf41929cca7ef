#include "baseline/snapshot/columns.h"

#include <string.h>

#define MORE_BIT 0x80
#define DIGIT_BITS 7

void number_write(GString *out, uint64_t number)
{
    for (; number >= MORE_BIT; number >>= DIGIT_BITS)
        g_string_append_c(out, (char)(number | MORE_BIT));
    g_string_append_c(out, (char)number);
}

static void cursor_break(Cursor *cursor)
{
    cursor->left = 0;
    cursor->is_broken = true;
}

uint64_t number_read(Cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left > 0; shift += DIGIT_BITS) {
        uint8_t byte = *cursor->at++;
        cursor->left--;
        number |= (uint64_t)(byte % MORE_BIT) << shift;
        if (byte < MORE_BIT)
            return number;
    }
    cursor_break(cursor);
    return 0;
}

Cursor cursor_take(Cursor *cursor, uint64_t count)
{
    if (cursor->is_broken || count > cursor->left) {
        cursor_break(cursor);
        return *cursor;
    }
    Cursor part = {cursor->at, count, false};
    cursor->at += count;
    cursor->left -= count;
    return part;
}

static uint64_t member_get(const char *row, size_t offset, size_t width)
{
    if (width == sizeof(uint16_t))
        return G_STRUCT_MEMBER(uint16_t, row, offset);
    return width == sizeof(uint32_t) ? G_STRUCT_MEMBER(uint32_t, row, offset)
                                     : G_STRUCT_MEMBER(uint64_t, row, offset);
}

static void member_set(char *row, const Column *column, uint64_t value)
{
    if (column->width == sizeof(uint16_t))
        G_STRUCT_MEMBER(uint16_t, row, column->offset) = (uint16_t)value;
    else if (column->width == sizeof(uint32_t))
        G_STRUCT_MEMBER(uint32_t, row, column->offset) = (uint32_t)value;
    else
        G_STRUCT_MEMBER(uint64_t, row, column->offset) = value;
}

/* Differences wrap around, so no input overflows. */
static uint64_t base_of(const Table *table, const Column *column, const char *row, size_t index)
{
    if (column->base == BASE_PREVIOUS_ROW && index == 0)
        return 0;
    const char *base_row = column->base == BASE_PREVIOUS_ROW ? row - table->row_size : row;
    return member_get(base_row, column->base_offset, sizeof(uint64_t));
}

/* 0, -1, 1, -2 become 0, 1, 2, 3, so that a small difference is short whatever its sign. */
static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

void table_write(GString *out, const Table *table, const void *rows, size_t count)
{
    number_write(out, count);
    for (const Column *column = table->columns; column->width; column++) {
        for (size_t i = 0; i < count; i++) {
            const char *row = (const char *)rows + i * table->row_size;
            uint64_t value = member_get(row, column->offset, column->width);
            number_write(out, column->base == BASE_NONE
                                  ? value
                                  : zigzag(value - base_of(table, column, row, i)));
        }
    }
}

static void read_column(Cursor *cursor, const Table *table, const Column *column, GArray *rows)
{
    for (size_t i = 0; i < rows->len; i++) {
        char *row = rows->data + i * table->row_size;
        uint64_t number = number_read(cursor);
        member_set(row, column, number);
        if (member_get(row, column->offset, column->width) != number)
            cursor_break(cursor);
    }
}

static void add_bases(const Table *table, GArray *rows)
{
    for (size_t i = 0; i < rows->len; i++) {
        char *row = rows->data + i * table->row_size;
        for (const Column *column = table->columns; column->width; column++)
            if (column->base != BASE_NONE)
                member_set(row, column,
                           unzigzag(member_get(row, column->offset, column->width)) +
                               base_of(table, column, row, i));
    }
}

void table_read(Cursor *cursor, const Table *table, GArray *rows)
{
    uint64_t count = number_read(cursor);
    size_t columns = 1;
    while (table->columns[columns].width)
        columns++;
    /* A value takes a byte at least, so a false count is caught before it is allocated. */
    if (count > cursor->left / columns) {
        cursor_break(cursor);
        count = 0;
    }
    g_array_set_size(rows, (guint)count);
    for (const Column *column = table->columns; column->width; column++)
        read_column(cursor, table, column, rows);
    add_bases(table, rows);
}
