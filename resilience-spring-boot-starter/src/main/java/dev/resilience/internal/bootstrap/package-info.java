/** Wires the starter into an application. */
@NullMarked
package dev.resilience.internal.bootstrap;

import org.jspecify.annotations.NullMarked;
