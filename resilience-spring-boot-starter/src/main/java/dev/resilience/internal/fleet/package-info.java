/** What all instances of an application show each other through Redis: their state, their traffic and their refusals. */
@NullMarked
package dev.resilience.internal.fleet;

import org.jspecify.annotations.NullMarked;
