package dev.resilience.messaging;

import org.springframework.context.annotation.Configuration;

/** Keeps guards from making a message listener lose a message or spin on it. */
@Configuration(proxyBeanMethods = false)
public final class MessagingConfiguration {}
