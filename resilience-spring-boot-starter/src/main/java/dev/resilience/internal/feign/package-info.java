/** Gives Feign's requests what those of RestClient have: deadlines, headers, throttling and reports of failure. */
@NullMarked
package dev.resilience.internal.feign;

import org.jspecify.annotations.NullMarked;
