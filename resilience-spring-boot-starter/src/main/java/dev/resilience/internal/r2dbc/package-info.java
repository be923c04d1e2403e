/** Tells retries and timeouts what R2DBC connections have written, and stops their work at a deadline. */
@NullMarked
package dev.resilience.internal.r2dbc;

import org.jspecify.annotations.NullMarked;
