"""In which word categories does a system have more room to improve than a person?"""
