package dev.resilience.core.internal.overload;

/** When overload control may refuse a call. */
enum Sheddable {
    ALWAYS,
    /** Work with no priority: only while P0 or P1 work waits for the same resource. */
    FOR_IMPORTANT_WORK,
    /** Background work: only when the gate has its maximum number of waiters. */
    WHEN_QUEUE_IS_FULL,
    NEVER;

    boolean allows(boolean delaysImportantWork) {
        return this == ALWAYS || (this == FOR_IMPORTANT_WORK && delaysImportantWork);
    }
}
