/** Limits and changes that all instances share, through Redis. */
@NullMarked
package dev.resilience.internal.redis;

import org.jspecify.annotations.NullMarked;
