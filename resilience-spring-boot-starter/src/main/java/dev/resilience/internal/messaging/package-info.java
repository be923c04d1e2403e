/** Keeps guards from making a message listener lose a message or spin on it. */
@NullMarked
package dev.resilience.internal.messaging;

import org.jspecify.annotations.NullMarked;
