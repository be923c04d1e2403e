/** Keeps calls away from a dependency that is failing or slow. */
@NullMarked
package dev.resilience.core.internal.breaker;

import org.jspecify.annotations.NullMarked;
