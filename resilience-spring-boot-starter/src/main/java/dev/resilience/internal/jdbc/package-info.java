/** Ends JDBC work at the deadline by cancelling it, and keeps interrupts away from drivers. */
@NullMarked
package dev.resilience.internal.jdbc;

import org.jspecify.annotations.NullMarked;
