/* What the parts of `stepgate doctor` share. */
#ifndef GATE_DOCTOR_H
#define GATE_DOCTOR_H

#include "gate/comparing.h"
#include "gate/diagnosis.h"
#include "gate/forge_access.h"

/* `nsys` is the program that the user named, or NULL. */
void doctor_check_tools(Diagnosis *diagnosis, const char *nsys);

/* `job` is NULL if it could not be made out. */
void doctor_check_store(Diagnosis *diagnosis, StoreAccess *access, const CiJob *job,
                        const char *workload);
void doctor_check_forge(Diagnosis *diagnosis, const CiJob *job);

/* `comparing` is resolved, and has no captures loaded, before or after. */
void doctor_check_capture(Diagnosis *diagnosis, Comparing *comparing, char *path);

#endif
