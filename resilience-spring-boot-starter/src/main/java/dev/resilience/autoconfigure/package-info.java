/** The auto-configuration that adds the starter to an application. */
@NullMarked
package dev.resilience.autoconfigure;

import org.jspecify.annotations.NullMarked;
