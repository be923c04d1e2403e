/**
 * Lets an application identify its HTTP callers, list the busiest of them, and ask whether a request is in a canary.
 */
@NullMarked
package dev.resilience.web;

import org.jspecify.annotations.NullMarked;
