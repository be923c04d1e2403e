/** Cancels JDBC work at the deadline, keeps interrupts away from drivers, and tells retries what was written. */
@NullMarked
package dev.resilience.internal.jdbc;

import org.jspecify.annotations.NullMarked;
