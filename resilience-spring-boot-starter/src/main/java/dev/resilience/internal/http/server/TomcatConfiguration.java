package dev.resilience.internal.http.server;

import dev.resilience.internal.http.AddressChecks;
import dev.resilience.internal.http.ForwardedHeaders;
import jakarta.servlet.ServletContext;
import java.util.Collection;
import java.util.Objects;
import org.apache.catalina.Globals;
import org.apache.catalina.Valve;
import org.apache.catalina.WebResourceRoot;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.context.WebApplicationContext;

/** Adds the {@link OriginValve} to an embedded Tomcat. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
@ConditionalOnClass(
        name = {"org.apache.catalina.valves.RemoteIpValve", "org.springframework.web.util.pattern.PathPattern"})
public final class TomcatConfiguration {
    @Bean
    static Installer resilienceOriginValveInstaller(Environment environment) {
        return new Installer(ForwardedHeaders.of(environment).name());
    }

    /** A web application can reach its Tomcat context only through the resources attribute. */
    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static AddressChecks.Container resilienceContainer(ApplicationContext context) {
        return () -> {
            ServletContext application = context instanceof WebApplicationContext web ? web.getServletContext() : null;
            return application != null
                    && application.getAttribute(Globals.RESOURCES_ATTR) instanceof WebResourceRoot resources
                    && OriginValve.isBypassedIn(resources.getContext());
        };
    }

    /** Boot 3.5 and 4 keep the server's factory in different packages, so it is recognized by name. */
    static final class Installer implements BeanPostProcessor {
        private final String header;

        Installer(String header) {
            this.header = header;
        }

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (ClassUtils.getAllInterfacesAsSet(bean).stream()
                    .anyMatch(type -> type.getName().endsWith(".tomcat.ConfigurableTomcatWebServerFactory"))) {
                engineValvesOf(bean).add(new OriginValve(header));
            }
            return bean;
        }

        @SuppressWarnings("unchecked") // Boot documents this collection as mutable.
        private static Collection<Valve> engineValvesOf(Object factory) {
            return (Collection<Valve>) Objects.requireNonNull(
                    ReflectionUtils.invokeMethod(ClassUtils.getMethod(factory.getClass(), "getEngineValves"), factory));
        }
    }
}
