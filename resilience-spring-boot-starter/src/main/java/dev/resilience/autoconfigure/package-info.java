/** Wires the starter into an application. */
@NullMarked
package dev.resilience.autoconfigure;

import org.jspecify.annotations.NullMarked;
