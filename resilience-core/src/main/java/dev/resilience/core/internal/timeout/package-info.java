/** Bounds the time of each attempt. */
@NullMarked
package dev.resilience.core.internal.timeout;

import org.jspecify.annotations.NullMarked;
