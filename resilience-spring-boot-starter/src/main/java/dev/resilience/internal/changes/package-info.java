/** Run-time changes: their versions, their expiry and rollback, and the stores that keep them. */
@NullMarked
package dev.resilience.internal.changes;

import org.jspecify.annotations.NullMarked;
