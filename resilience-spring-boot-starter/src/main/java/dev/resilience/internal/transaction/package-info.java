/** Adapts guards to Spring's transactions. These classes are loaded only if spring-tx is on the class path. */
@NullMarked
package dev.resilience.internal.transaction;

import org.jspecify.annotations.NullMarked;
