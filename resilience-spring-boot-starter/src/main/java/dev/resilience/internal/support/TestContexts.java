package dev.resilience.internal.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;
import org.springframework.util.ClassUtils;

/** Recognizes the contexts of an application's tests, which read all of its settings but may lack some of its beans. */
public final class TestContexts {
    private TestContexts() {}

    /** Spring's test framework adds beans of its own to each context that it loads. */
    public static boolean isTest(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanDefinitionNames())
                .anyMatch(name -> name.startsWith("org.springframework.test.context."));
    }

    /** Whether this is a slice, which turns auto-configuration off, or a test that lacks the application's main class. */
    public static boolean isPartOfApplication(ConfigurableListableBeanFactory beans) {
        return !beans.getBean(Environment.class).getProperty("spring.boot.enableautoconfiguration", Boolean.class, true)
                || (isTest(beans)
                        && Stream.of(beans.getBeanDefinitionNames())
                                .filter(name -> !beans.getBeanDefinition(name).isAbstract())
                                .<Class<?>>flatMap(name -> Stream.ofNullable(beans.getType(name, false)))
                                .map(type -> ClassUtils.getUserClass(type))
                                .noneMatch(TestContexts::isMainClass));
    }

    /** Whether a test has left out beans, so that the lack of one says nothing about the application. */
    public static boolean isPartialTest(ConfigurableListableBeanFactory beans) {
        return isTest(beans) && isPartOfApplication(beans);
    }

    /** Kotlin puts a file's {@code main} function in a class of its own. */
    private static boolean isMainClass(Class<?> type) {
        return AnnotatedElementUtils.hasAnnotation(type, SpringBootConfiguration.class)
                && (ClassUtils.hasAtLeastOneMethodWithName(type, "main")
                        || ClassUtils.isPresent(type.getName() + "Kt", type.getClassLoader()));
    }

    /** The classes in the application's packages, whether or not they are beans. */
    public static List<String> applicationClassNames(ConfigurableListableBeanFactory beans) {
        var resources = new PathMatchingResourcePatternResolver(beans.getBeanClassLoader());
        MetadataReaderFactory readers = new SimpleMetadataReaderFactory(resources);
        List<String> names = new ArrayList<>();
        try {
            for (String root :
                    AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.<String>of()) {
                for (Resource file : resources.getResources(
                        "classpath*:" + ClassUtils.convertClassNameToResourcePath(root) + "/**/*.class")) {
                    names.add(readers.getMetadataReader(file).getClassMetadata().getClassName());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return names;
    }
}
