/** The types that every user meets: the registry, guards, priorities and exceptions. */
@NullMarked
package dev.resilience.core;

import org.jspecify.annotations.NullMarked;
