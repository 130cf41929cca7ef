/* Tells kinds of step apart, such as those with an optimizer update and those without. */
#ifndef DIFF_STEPS_KINDS_H
#define DIFF_STEPS_KINDS_H

#include "diff/steps/step_table.h"

/*
 * Gives each step a signature made of the kernels that it runs and other steps do not. Kernels
 * that every step runs are left out, so that a change to one of them keeps the kinds matched from
 * one capture to the next. A signature fits a double.
 */
void kinds_sign_steps(StepTable *table);

#endif
