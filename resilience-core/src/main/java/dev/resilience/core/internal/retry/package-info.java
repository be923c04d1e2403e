/** Runs a failed call again, within a budget. */
@NullMarked
package dev.resilience.core.internal.retry;

import org.jspecify.annotations.NullMarked;
