/** Features, the switches that turn them off, and what callers get instead. */
@NullMarked
package dev.resilience.core.internal.degradation;

import org.jspecify.annotations.NullMarked;
