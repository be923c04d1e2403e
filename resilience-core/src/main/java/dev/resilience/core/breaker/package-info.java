/** Keeps calls away from a dependency that is failing or slow. */
@NullMarked
package dev.resilience.core.breaker;

import org.jspecify.annotations.NullMarked;
