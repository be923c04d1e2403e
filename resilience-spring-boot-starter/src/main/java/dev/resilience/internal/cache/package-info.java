/** Keeps what was computed while a feature gave way out of Spring's caches. */
@NullMarked
package dev.resilience.internal.cache;

import org.jspecify.annotations.NullMarked;
