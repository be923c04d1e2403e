/** Run-time changes: their versions, their expiry and rollback, and the stores that keep them. */
@NullMarked
package dev.resilience.changes;

import org.jspecify.annotations.NullMarked;
