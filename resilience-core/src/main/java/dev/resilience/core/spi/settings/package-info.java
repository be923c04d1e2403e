/** How settings are declared, parsed, layered and changed at run time. */
@NullMarked
package dev.resilience.core.spi.settings;

import org.jspecify.annotations.NullMarked;
