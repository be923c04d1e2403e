package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Setting;

/**
 * Automatic shedding needs no numbers.
 *
 * @param mode whether calls are shed, only counted, or not even measured
 */
public record SheddingSettings(@Setting("enforce") Mode mode) {}
