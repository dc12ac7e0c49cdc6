# Build from the top of the checkout: docker build -f deploy/Dockerfile .
FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir '/source[postgres]' \
    && rm -r /source \
    && useradd --create-home sagittal \
    && install -d -m 700 -o sagittal /data
USER sagittal
ENV SAGITTAL_HOME=/data
VOLUME /data
EXPOSE 8000
CMD ["sagittal", "serve", "--host", "0.0.0.0"]
