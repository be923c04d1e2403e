/** Keeps results that were computed from a fallback or a stale value out of Spring's caches. */
@NullMarked
package dev.resilience.internal.cache;

import org.jspecify.annotations.NullMarked;
