/** Creates the engine and connects it to Spring, or creates its substitute when the starter is disabled. */
@NullMarked
package dev.resilience.internal.bootstrap;

import org.jspecify.annotations.NullMarked;
