package dev.resilience.cache;

import org.springframework.context.annotation.Configuration;

/** Keeps what was computed while a feature gave way out of Spring's caches. */
@Configuration(proxyBeanMethods = false)
public final class CacheConfiguration {}
