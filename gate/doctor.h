/* What the parts of `stepgate doctor` share. */
#ifndef GATE_DOCTOR_H
#define GATE_DOCTOR_H

#include "gate/comparing.h"
#include "gate/forge_access.h"

typedef enum {
    FINDING_OK,
    FINDING_NOTE,    /* something optional is absent */
    FINDING_UNKNOWN, /* it cannot be found out without writing */
    FINDING_WARNING,
    FINDING_BROKEN,
} FindingStatus;

typedef struct {
    char *check;   /* which question it answers, such as "store_write" */
    char *capture; /* NULL unless it is about one */
    FindingStatus status;
    char *message;
    char *fix; /* NULL only where the status is FINDING_OK */
} Finding;

typedef struct {
    char *producer_version;
    bool passed;
    GArray *findings; /* Finding */
} Diagnosis;

void diagnosis_add(Diagnosis *diagnosis, const char *check, FindingStatus status, const char *fix,
                   const char *format, ...) G_GNUC_PRINTF(5, 6);

/* For an error or a warning, whose sentences after the first are its fix. `fix` is for one with
 * none. */
void diagnosis_add_message(Diagnosis *diagnosis, const char *check, FindingStatus status,
                           const char *fix, const char *message);

/* `nsys` is the program that the user named, or NULL. */
void doctor_check_tools(Diagnosis *diagnosis, const char *nsys);

/* `job` is NULL if it could not be made out. */
void doctor_check_store(Diagnosis *diagnosis, StoreAccess *access, const CiJob *job,
                        const char *workload);
void doctor_check_forge(Diagnosis *diagnosis, const CiJob *job);

/* `comparing` is resolved, and has no captures loaded, before or after. */
void doctor_check_capture(Diagnosis *diagnosis, Comparing *comparing, char *path);

#endif
