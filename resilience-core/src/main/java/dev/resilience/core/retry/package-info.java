/** Runs a failed call again, within a budget. */
@NullMarked
package dev.resilience.core.retry;

import org.jspecify.annotations.NullMarked;
