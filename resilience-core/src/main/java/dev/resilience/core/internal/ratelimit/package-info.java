/** Limits how often calls run, by one of four algorithms. */
@NullMarked
package dev.resilience.core.internal.ratelimit;

import org.jspecify.annotations.NullMarked;
